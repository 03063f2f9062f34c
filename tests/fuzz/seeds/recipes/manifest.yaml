version: 1
name: m
target: {os: ubuntu, release: 22.04}
stack: {driver: {from: host}, cuda: {from: tarball, manifest: manifest.json}}
@@ manifest
{"release_label": "12.4.1", "cuda_cudart": {"version": "12.4.127", "linux-x86_64": {"relative_path": "a.tar.xz", "sha256": "abababababababababababababababababababababababababababababababab"}}}
