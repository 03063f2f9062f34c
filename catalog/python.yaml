# Pythons, and the systems that bring one. src/catalog/tables.cpp describes each key.
python:
  - {version: 2.7, pip: 20.3.4, source: &last "conda-forge; bootstrap.pypa.io/pip for the last pip"}
  - {version: 3.5, pip: 20.3.4, source: *last}
  - {version: 3.6, source: conda-forge}
  - {version: 3.7, source: conda-forge}
  - {version: 3.8, source: conda-forge}
  - {version: 3.9, source: conda-forge}
  - {version: 3.10, source: conda-forge}
  - {version: 3.11, source: conda-forge}
  - {version: 3.12, source: conda-forge}
  - {version: 3.13, source: conda-forge}
  - {version: 3.14, source: conda-forge}
  - {version: 3.15, source: conda-forge}

platforms:
  - {os: ubuntu, release: 24.04, python: 3.12, glibc: 2.39, managed: true, unconfirmed: true, source: common knowledge}
  - {os: ubuntu, release: 22.04, python: 3.10, glibc: 2.35, unconfirmed: true, source: common knowledge}
  - {os: ubuntu, release: 20.04, python: 3.8, glibc: 2.31, unconfirmed: true, source: common knowledge}
  - {os: ubuntu, release: 18.04, python: 3.6, glibc: 2.27, source: github.com/dizzyd/mcdex/issues/54 for glibc; common knowledge for Python}
  - {os: ubuntu, release: 16.04, python: 3.5, glibc: 2.23, source: public logs of that release}
  - {os: debian, release: 13, python: 3.13, glibc: 2.41, managed: true, unconfirmed: true, source: common knowledge}
  - {os: debian, release: 12, python: 3.11, glibc: 2.36, managed: true, source: Debian's archive}
  - {os: debian, release: 11, python: 3.9, glibc: 2.31, unconfirmed: true, source: common knowledge}
  - {os: rocky, release: 9, python: 3.9, glibc: 2.34, unconfirmed: true, source: common knowledge}
  - {os: rocky, release: 8, python: 3.6, glibc: 2.28, unconfirmed: true, source: common knowledge}
  - {os: centos, release: 7, python: 3.6, glibc: 2.17, source: github.com/wazuh/wazuh-packages/issues/2154 for glibc; common knowledge for Python}
  - {os: ubuntu, release: 26.04, python: 3.14, glibc: 2.43, managed: true, unconfirmed: true, source: common knowledge}
  - {os: rocky, release: 10, python: 3.12, glibc: 2.39, unconfirmed: true, source: common knowledge}
  - {os: amzn, release: 2023, python: 3.9, glibc: 2.34, unconfirmed: true, source: common knowledge}
  - {os: fedora, release: 44, python: 3.14, glibc: 2.43, unconfirmed: true, source: common knowledge}
  - {os: fedora, release: 43, python: 3.14, glibc: 2.42, unconfirmed: true, source: common knowledge}
