# What each framework release was built for. `cuda` and `cudnn` were tested with it; a later
# release of the same major version has the same libraries, and serves too.
tensorflow:
  - version: "2.14"
    python: ">= 3.9, <= 3.11"
    cuda: "11.8"
    cudnn: "8.7"
    source: tensorflow/docs site/en/install/source.md, commit 7c36502
