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

# `least` is the oldest release that the tests run. `python` is from the wheel's classifiers.
uv:
  - arch: x86_64
    version: 0.14.0
    file: uv-0.14.0-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
    sha256: db600d1278ae358b79cad74f956e1e147a9d234303dbf67c2749bb9f0446bb66
    size: 17846710
    least: 0.8.0
    python: ">= 3.8"
    source: PyPI's index; the file was hashed too
  - arch: aarch64
    version: 0.14.0
    file: uv-0.14.0-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64.whl
    sha256: 8e0f49f43a6b8dffa1101e53543e751f8ef2b89e2554b820dfd556bc4a4ae3c3
    size: 18352234
    least: 0.8.0
    python: ">= 3.8"
    source: PyPI's index

# `--python-platform` names only these versions of glibc.
uv_platforms:
  - {glibc: "2.17", source: &named the help of uv 0.8}
  - {glibc: "2.28", source: *named}
  - {glibc: "2.31", source: *named}
  - {glibc: "2.32", source: *named}
  - {glibc: "2.33", source: *named}
  - {glibc: "2.34", source: *named}
  - {glibc: "2.35", source: *named}
  - {glibc: "2.36", source: *named}
  - {glibc: "2.37", source: *named}
  - {glibc: "2.38", source: *named}
  - {glibc: "2.39", source: *named}
  - {glibc: "2.40", source: *named}

# `least` is the oldest release that the tests run.
pixi:
  - arch: x86_64
    version: 0.69.0
    url: https://conda.anaconda.org/conda-forge/linux-64/pixi-0.69.0-ha759004_0.conda
    sha256: b6426645b55f1a20c1160635d6e2bf336889a0ccbb5db84481469c6947d9de08
    size: 31501447
    least: 0.59.0
    source: conda-forge's repodata for linux-64; the file was hashed too

# A new Windows lacks the Visual C++ runtime, so its DLLs are put beside micromamba.exe.
windows_micromamba:
  - package: micromamba
    version: 2.9.0
    url: https://conda.anaconda.org/conda-forge/win-64/micromamba-2.9.0-0.tar.bz2
    sha256: 97a336f4ab794bd96a6a4da5e6ed63e75a1d31830414a182419b23d3b36f3fe0
    size: 4572807
    source: conda-forge's file for win-64, hashed
  - package: vc14_runtime
    version: 14.44.35208
    url: https://conda.anaconda.org/conda-forge/win-64/vc14_runtime-14.44.35208-h818238b_41.conda
    sha256: ec706fe9368b837fbd05af4851f5ebef12bef8c471a273f4805f7af788407317
    size: 682908
    source: conda-forge's file for win-64, hashed; the oldest version that micromamba's package allows
