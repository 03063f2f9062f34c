# shellcheck shell=bash
# Sourced by scripts/release: the compiler, and the static libraries that are linked in.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/provision-release
toolchain=$cache/toolchain
sysroot=$toolchain/x86_64-conda-linux-gnu/sysroot
tool=$toolchain/bin/x86_64-conda-linux-gnu
glibc=2.17

# OpenSSL reads configuration and loads modules from under the prefix that it was installed for.
# On a user's machine, anyone might own a builder's folder; only root can make this one.
openssl_prefix=/nonexistent

# One folder for each origin, so that each is renewed whole.
prefixes=("$cache"/prefix/{conda,headers/usr,fmtlib,spdlog,libarchive,curl})

cmake_options=(
  -G Ninja -Wno-dev --log-level=WARNING -DCMAKE_BUILD_TYPE=Release
  -DCMAKE_C_COMPILER="$tool-gcc" -DCMAKE_CXX_COMPILER="$tool-g++"
  -DCMAKE_PREFIX_PATH="$(IFS=';' && echo "${prefixes[*]}")"
  -DCMAKE_SYSTEM_PREFIX_PATH="$sysroot/usr" "-DCMAKE_IGNORE_PREFIX_PATH=/;/usr;/usr/local"
  -DCMAKE_FIND_USE_CMAKE_ENVIRONMENT_PATH=OFF -DCMAKE_SKIP_RPATH=ON
  -DCMAKE_{C,CXX}_FLAGS_RELEASE=-DNDEBUG -DOPENSSL_USE_STATIC_LIBS=ON --no-warn-unused-cli
)
compile_flags="-O2 -pthread -fPIE -fstack-protector-strong -D_FORTIFY_SOURCE=2"
compile_flags+=" -ffunction-sections -fdata-sections -ffile-prefix-map=$cache=."

# once NAME VERSION COMMAND...: runs the command unless the cache has its result. Each result is
# built on the earlier ones, so a change to one renews all that follow.
once() {
  local stamp=$cache/stamps/$1
  recipe_so_far=$(sha256sum <<<"${recipe_so_far-} $*")
  [[ -f $stamp && $(<"$stamp") == "$recipe_so_far" ]] && return
  heading "Preparing $1"
  rm -f "$stamp"
  "${@:3}"
  echo "$recipe_so_far" >"$stamp"
}

pinned_micromamba() {
  awk -v key="$1:" '/^[a-z]/ { tool = $1 } $2 == "arch:" { arch = $3 }
    tool == "micromamba:" && arch == "x86_64" && $1 == key { print $2 }' catalog/tools.yaml
}

download_micromamba() {
  local archive=$cache/micromamba.tar.bz2 expected
  expected="$(pinned_micromamba sha256)  $archive"
  if ! sha256sum --check --status <<<"$expected" 2>/dev/null; then
    curl --fail --silent --show-error --location --output "$archive" "$(pinned_micromamba url)"
    sha256sum --check --quiet <<<"$expected"
  fi
  tar -xf "$archive" -C "$cache" bin/micromamba
}

create_environment() {
  local folder=$1 micromamba
  shift
  if ! micromamba=$(command -v micromamba); then
    micromamba=$cache/bin/micromamba
    download_micromamba
  fi
  rm -rf "$folder"
  "$micromamba" create --yes --quiet --root-prefix "$cache/mamba" --prefix "$folder" \
    --override-channels --channel conda-forge "$@"
}

install_toolchain() {
  create_environment "$toolchain" "$@"
  # As it comes, the compiler makes every program search the compiler's own folder for libraries.
  sed -i 's/-rpath [^ }]*//g' "$toolchain"/lib/gcc/*/*/specs
}

install_conda_libraries() {
  create_environment "$cache/prefix/conda" --relocate-prefix "$openssl_prefix" "$@"
  # CMake would prefer the shared libraries, and the package files that name them.
  rm -rf "$cache"/prefix/conda/lib/{*.so,*.so.*,cmake/OpenSSL,cmake/zstd}
}

# Debian 12's archive, whatever this machine runs, in lists that leave the machine's own alone.
private_apt() {
  apt-get -qq -o Dir::Etc::SourceList="$cache/apt/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists="$cache/apt/lists" -o Dir::State::status=/dev/null \
    -o Dir::Cache="$cache/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}

# The address under which this machine's apt knows the archive with that label.
archive_of() {
  # shellcheck disable=SC2016 # apt expands it.
  apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

update_private_apt() {
  local type key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  local main=${DEBIAN_MIRROR:-$(archive_of Debian)}
  local security=${DEBIAN_SECURITY_MIRROR:-$(archive_of Debian-Security)}
  : "${main:?apt knows no Debian archive; set DEBIAN_MIRROR}"
  : "${security:?apt knows no Debian security archive; set DEBIAN_SECURITY_MIRROR}"
  mkdir -p "$cache/apt/lists/partial"
  for type in deb deb-src; do
    echo "$type $key $main bookworm main"
    echo "$type $key $security bookworm-security main"
  done >"$cache/apt/sources.list"
  private_apt update --error-on=any
}

unpack_headers() (
  rm -rf "$cache"/{work,prefix/headers}
  mkdir "$cache/work"
  cd "$cache/work" || exit
  private_apt download "$@"
  for package in *.deb; do
    dpkg-deb --extract "$package" "$cache/prefix/headers"
  done
)

configure() {
  PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$sysroot/usr/lib64/pkgconfig \
    cmake "${cmake_options[@]}" -DCMAKE_{C,CXX}_FLAGS="$compile_flags" "$@"
}

build_source() (
  local name=$1
  shift
  rm -rf "$cache/work" "$cache/prefix/$name"
  mkdir "$cache/work"
  cd "$cache/work" || exit
  private_apt source --only-source "$name" >/dev/null
  configure -S "$name"-*/ -B build -DBUILD_SHARED_LIBS=OFF -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_INSTALL_PREFIX="$cache/prefix/$name" -DCMAKE_INSTALL_MESSAGE=NEVER "$@"
  cmake --build build --target install
  rm -f "$cache/prefix/$name"/lib/*.so* # libarchive builds both kinds, whatever it is told.
)

# The files' names and hashes are the version, so Debian's security updates are taken up.
from_source() {
  local files
  files=$(private_apt source --only-source --print-uris "$1")
  once "$1" "$files $compile_flags" build_source "$@"
}

prepare_libraries() {
  mkdir -p "$cache"/{stamps,prefix}
  once toolchain "$cache" install_toolchain gxx_linux-64=13 "sysroot_linux-64=$glibc"
  once conda-libraries "$openssl_prefix" install_conda_libraries \
    libopenssl-static=3.5 bzip2 liblzma-static zlib zstd-static yaml-cpp-static=0.8

  update_private_apt
  local files headers=(libcli11-dev libdtl-dev nlohmann-json3-dev)
  files=$(private_apt download --print-uris "${headers[@]}")
  once headers "$files" unpack_headers "${headers[@]}"

  from_source fmtlib -DFMT_{DOC,TEST}=OFF
  from_source spdlog -DSPDLOG_FMT_EXTERNAL=ON -DSPDLOG_BUILD_{EXAMPLE,TESTS}=OFF
  from_source libarchive -DENABLE_{ACL,CAT,CNG,CPIO,EXPAT,LIBB2,LIBXML2,LZ4,OPENSSL}=OFF \
    -DENABLE_{PCREPOSIX,TAR,TEST,WERROR,XATTR}=OFF
  # conda-forge's libcurl-static needs Kerberos, which has no static build.
  from_source curl -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DCURL_CA_{BUNDLE,PATH}=none \
    -DBUILD_{CURL_EXE,TESTING}=OFF -DCURL_USE_{LIBPSL,LIBSSH2}=OFF -DCURL_ZLIB=OFF \
    -D{USE_LIBIDN2,ENABLE_MANUAL,PICKY_COMPILER}=OFF
}
