# shellcheck shell=bash
# Sourced by scripts/release: the compiler, and the static libraries that are linked in.

source scripts/lib/sources.sh

cache=${XDG_CACHE_HOME:-$HOME/.cache}/provision-release
toolchain=$cache/toolchain
sysroot=$toolchain/x86_64-conda-linux-gnu/sysroot
tool=$toolchain/bin/x86_64-conda-linux-gnu
glibc=2.17

# OpenSSL reads configuration and loads modules from under the prefix that it was installed for.
# On a user's machine, anyone might own a builder's folder; only root can make this one.
openssl_prefix=/nonexistent

# Each origin has its own folder, so that it can be replaced whole.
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

configure() {
  PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$sysroot/usr/lib64/pkgconfig \
    cmake "${cmake_options[@]}" -DCMAKE_{C,CXX}_FLAGS="$compile_flags" "$@"
}

prepare_libraries() {
  mkdir -p "$cache"/{stamps,prefix}
  once toolchain "$cache" install_toolchain gxx_linux-64=13 "sysroot_linux-64=$glibc"
  once conda-libraries "$openssl_prefix" install_conda_libraries \
    libopenssl-static=3.5 bzip2 liblzma-static zlib zstd-static yaml-cpp-static=0.8

  # shellcheck disable=SC2119 # It needs no more options.
  prepare_common_libraries
  # conda-forge's libcurl-static needs Kerberos, which has no static build.
  from_source curl -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DCURL_CA_{BUNDLE,PATH}=none \
    -DBUILD_{CURL_EXE,TESTING}=OFF -DCURL_USE_{LIBPSL,LIBSSH2}=OFF -DCURL_ZLIB=OFF \
    -D{USE_LIBIDN2,ENABLE_MANUAL,PICKY_COMPILER}=OFF
}
