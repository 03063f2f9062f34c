# A build for Windows adds these settings. libcurl and libarchive are static, but need DLLs.
enable_language(RC)
add_compile_definitions(_WIN32_WINNT=0x0A00 NOMINMAX WIN32_LEAN_AND_MEAN UNICODE
                        CURL_STATICLIB LIBARCHIVE_STATIC)
# Unoptimised code has more sections than the usual object format can hold.
add_compile_options(-Wa,-mbig-obj)
add_link_options(-static -Wl,--gc-sections)

# GNU's linker and archiver take a minute over unoptimised code, and LLVM's a second.
if(PROVISION_TESTS)
  find_program(LLVM_AR NAMES llvm-ar-14 llvm-ar REQUIRED)
  set(CMAKE_AR ${LLVM_AR})
  set(CMAKE_CXX_ARCHIVE_FINISH "")
  # Debian's cross compiler ignores -fuse-ld, so lld takes the place of collect2, which starts ld.
  find_program(LLD NAMES ld.lld-14 ld.lld REQUIRED)
  file(WRITE ${PROJECT_BINARY_DIR}/collect2 "#!/bin/sh\nexec '${LLD}' \"$@\"\n")
  file(COPY ${PROJECT_BINARY_DIR}/collect2 DESTINATION ${PROJECT_BINARY_DIR}/lld
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  add_link_options(-B${PROJECT_BINARY_DIR}/lld -fno-use-linker-plugin)
endif()

find_path(DLL_FOLDER libcrypto-3-x64.dll PATH_SUFFIXES bin REQUIRED)
foreach(name libbz2 libcrypto-3-x64 liblzma vcruntime140 zlib zstd)
  configure_file(${DLL_FOLDER}/${name}.dll ${name}.dll COPYONLY)
endforeach()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_library(LibArchive_LIBRARY archive_static REQUIRED)
set(import_folder ${DLL_FOLDER}/../lib)
set(LIB_EAY ${import_folder}/libcrypto.lib CACHE FILEPATH "OpenSSL's import library")
set(SSL_EAY ${import_folder}/libssl.lib CACHE FILEPATH "OpenSSL's import library")
set(ZLIB_LIBRARY ${import_folder}/zlib.lib CACHE FILEPATH "zlib's import library")
foreach(name libbz2 lzma zlib zstd)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " \"${import_folder}/${name}.lib\"")
endforeach()
foreach(name bcrypt cfgmgr32 crypt32 ntdll setupapi userenv wintrust ws2_32)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -l${name}")
endforeach()

set(manifest ${PROJECT_SOURCE_DIR}/src/host/windows/manifest.rc)
set_source_files_properties(${manifest} PROPERTIES
  OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/src/host/windows/provision.manifest)
add_library(provision_manifest OBJECT ${manifest})
link_libraries($<TARGET_OBJECTS:provision_manifest>)
