# shellcheck shell=bash
# shellcheck disable=SC2154 # Whoever sources this sets $cache.
# Copies the notices of the libraries in $cache, as their sources and packages give them.

# copy_debian_licences FOLDER SOURCE...: copies those of the header packages and the named sources.
copy_debian_licences() {
  local name
  for name in "${@:2}"; do
    cp "$cache/prefix/$name/copyright" "$1/$name.txt"
  done
  for name in libcli11-dev libdtl-dev libtomlplusplus-dev libutfcpp-dev nlohmann-json3-dev; do
    cp "$cache/prefix/headers/usr/share/doc/$name/copyright" "$1/${name%-dev}.txt"
  done
}

# copy_conda_licences FOLDER PACKAGE...
copy_conda_licences() {
  local name unpacked
  for name in "${@:2}"; do
    unpacked=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' \
      "$cache/prefix/conda/conda-meta/$name"-[0-9]*.json)
    cp -r "$unpacked/info/licenses" "$1/${name%-static}"
  done
}

# copy_cited_licences FOLDER: Debian's notices cite texts that only Debian's machines have.
copy_cited_licences() {
  local file
  { grep -rhoE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$1" || true; } | sort -u |
    while read -r file; do
      install -D -m 644 -t "$1/common-licenses" "$file"
    done
}
