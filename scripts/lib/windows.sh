# shellcheck shell=bash
# Sourced by the scripts that cross-build provision.exe: its libraries, and how to configure it.

source scripts/lib/sources.sh

# shellcheck disable=SC2034 # The scripts install them.
windows_packages=(
  bzip2 ca-certificates cmake curl debian-archive-keyring dpkg-dev g++-mingw-w64-x86-64-posix
  ninja-build
)

cache=${XDG_CACHE_HOME:-$HOME/.cache}/provision-windows
conda_libraries=$cache/prefix/conda/Library
prefixes=(
  "$conda_libraries"
  "$cache"/prefix/{headers/usr,fmtlib,spdlog,libarchive,curl,yaml-cpp,googletest}
)
toolchain_file=$PWD/cmake/mingw-w64.cmake
compile_flags="-O1 -ffunction-sections -fdata-sections -ffile-prefix-map=$cache=."

cross_configure() {
  PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=/nonexistent \
    cmake -G Ninja -Wno-dev --log-level=WARNING --no-warn-unused-cli \
    -DCMAKE_TOOLCHAIN_FILE="$toolchain_file" \
    -DCMAKE_PREFIX_PATH="$(IFS=';' && echo "${prefixes[*]}")" "$@"
}

configure() {
  cross_configure -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE=-DNDEBUG \
    -DCMAKE_{C,CXX}_FLAGS="$compile_flags" "$@"
}

# Only the DLLs are used, since conda-forge's static libraries need Microsoft's compiler.
install_conda_libraries() {
  create_environment "$cache/prefix/conda" --platform win-64 "$@"
  rm -rf "$conda_libraries"/{cmake,lib/cmake,lib/*static.lib}
}

# conda-forge's own libarchive is under the GPL, and its libcurl brings 40 MB of DLLs.
renew_libraries() {
  local lib=$conda_libraries/lib
  once conda-libraries "" install_conda_libraries openssl=3 bzip2 liblzma-devel zlib zstd
  prepare_common_libraries -DENABLE_ICONV=OFF -DZLIB_WINAPI_EXITCODE{,__TRYRUN_OUTPUT}=1 \
    -DZLIB_LIBRARY="$lib/zlib.lib" \
    -DBZIP2_LIBRARY_RELEASE="$lib/libbz2.lib" -DLIBLZMA_LIBRARY="$lib/lzma.lib" \
    -DZSTD_LIBRARY="$lib/zstd.lib"
  from_source yaml-cpp -DYAML_CPP_BUILD_{CONTRIB,TESTS,TOOLS}=OFF
  from_source curl -DHTTP_ONLY=ON -DCURL_USE_SCHANNEL=ON -DENABLE_UNICODE=ON \
    -DCURL_CA_{BUNDLE,PATH}=none -DBUILD_{CURL_EXE,TESTING}=OFF -DCURL_ZLIB=OFF \
    -DCURL_USE_{LIBPSL,LIBSSH2}=OFF -D{USE_LIBIDN2,ENABLE_MANUAL,PICKY_COMPILER}=OFF
  from_source googletest
}

# prepare_windows_libraries newest|any: only the former asks Debian for updates.
prepare_windows_libraries() (
  local stamp=$cache/stamps/all wanted
  mkdir -p "$cache"/{stamps,prefix}
  exec {lock}>"$cache/lock"
  flock "$lock"
  wanted=$(cat scripts/lib/{sources,windows}.sh "$toolchain_file" | sha256sum)
  [[ $1 == any && -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  rm -f "$stamp"
  renew_libraries
  echo "$wanted" >"$stamp"
)
