# Programs that provision installs for its own work, where the user has none.
micromamba:
  - arch: x86_64
    version: 2.9.0
    url: https://conda.anaconda.org/conda-forge/linux-64/micromamba-2.9.0-0.tar.bz2
    sha256: 8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd
    size: 6988090
    source: conda-forge's repodata for linux-64; the file was hashed too
  - arch: aarch64
    version: 2.9.0
    url: https://conda.anaconda.org/conda-forge/linux-aarch64/micromamba-2.9.0-0.tar.bz2
    sha256: e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f
    size: 8375287
    source: conda-forge's repodata for linux-aarch64
