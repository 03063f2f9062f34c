# shellcheck shell=bash
# Sourced by the scripts: the Debian packages that each needs, and how to get them.

build_packages=(
  ca-certificates cmake g++ make
  libarchive-dev libcli11-dev libcurl4-openssl-dev libdtl-dev libfmt-dev libspdlog-dev libssl-dev
  libtomlplusplus-dev libutfcpp-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
)
unit_test_packages=(libgmock-dev libgtest-dev)

# These variables say how to reach the network, so they must survive sudo and `env -i`.
network_variables=(
  http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
  SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT PIP_INDEX_URL
)

heading() {
  printf '\n==> %s\n' "$*"
}

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
    return
  fi
  command -v sudo >/dev/null || die "this needs root, and there is no sudo: $*"
  local kept
  kept=$(IFS=, && echo "CI,${network_variables[*]}")
  sudo --preserve-env="$kept" "$@"
}

is_installed() {
  dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null |
    grep -x installed >/dev/null
}

# Runs apt only if something is missing.
install_packages() {
  command -v dpkg-query >/dev/null || die "this is not Debian or Ubuntu; see docs/development.md"
  local package missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  heading "Installing ${missing[*]}"
  # One dead source fails the update, though the others were read.
  as_root apt-get update -qq || echo "Some package lists were not updated; trying with the rest." >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    --no-remove -o DPkg::Lock::Timeout=600 "${missing[@]}"
}

install_build_packages() {
  install_packages "${build_packages[@]}"
}

# Installs the packages of the build and the unit tests, and any that are named.
install_development_packages() {
  install_packages "${build_packages[@]}" "${unit_test_packages[@]}" "$@"
}
