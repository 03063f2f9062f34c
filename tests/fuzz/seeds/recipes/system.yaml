version: 1
name: system
target: {os: ubuntu, release: 22.04}
resources:
  - repository:
      name: a
      url: https://a.invalid/deb
      suite: stable
      components: [main]
      key: {url: "https://a.invalid/key", fingerprint: ABABABABABABABABABABABABABABABABABABABAB}
  - package: {name: tool, version: ">= 1.2", hold: true, id: tool}
  - kernel_module: {name: nvidia}
  - service: {name: a}
  - reboot: {after_changes: [tool]}
extras:
  more:
    when: {arch: x86_64}
    resources:
      - conda_env: {name: a, channels: [conda-forge], packages: [python=3.11]}
      - pip: {env: a, packages: ["jax[cuda12]>=0.4"]}
      - jupyter_kernel: {name: a, env: a}
      - environment: {name: a, scope: conda, env: a, set: {A: b}, prepend: {PATH: [$CONDA_PREFIX/x]}}
      - modulefile: {name: a/1, prepend: {PATH: [/opt/a]}}
