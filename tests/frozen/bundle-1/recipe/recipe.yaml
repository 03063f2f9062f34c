version: 1
name: frozen
resources:
  - archive: {url: "https://vendor.example.invalid/kit.tgz", sha256: 24e3175a2b9835342341bfecd0c93408c68e05a87be56b0cd09209a8c9afddce, to: /opt/kit, strip: 1}
  - file: {path: /etc/motd, source: motd}
verify:
  - {id: own, run: ["true"]}
