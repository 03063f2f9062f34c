version: 1
name: frozen
resources:
- package:
    name: app
- conda_env:
    prefix: /opt/envs/work
    packages:
    - python=3.11
    - pip
    - beta
- pip:
    env: /opt/envs/work
    packages:
    - tinyapp
