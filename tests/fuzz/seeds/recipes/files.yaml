version: 1
name: files
include: [base.yaml]
target: {os: [debian, ubuntu]}
vars: {top: /opt/a, bin: "${{ top }}/bin"}
resources:
  - directory: {path: "${{ top }}", mode: 755, id: top}
  - file: {path: ~/a, content: "text\n", mode: 0600, after: top}
  - file: {path: /etc/b, source: notes.txt, owner: root}
  - link: {path: /usr/local/a, to: "${{ bin }}"}
  - directory: {path: /opt/old-*, state: absent}
  - block: {path: ~/.bashrc, name: a, content: export A=1}
  - archive: {url: "https://a.invalid/a.tar", sha256: &hash abababababababababababababababababababababababababababababababab, to: /opt/b, strip: 1, include: [lib]}
  - installer: {url: "https://a.invalid/a.run", sha256: *hash, args: [--silent], creates: /opt/c}
  - command: {run: [a, b], creates: /opt/d, timeout: 5}
verify:
  - run: [a]
