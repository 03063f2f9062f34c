# Compiles a target's sources as one unit for each folder, because parsing the same headers for
# every file took half of the build. Private names must therefore differ within a folder.
function(build_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder ${folder} NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${folder}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PROVISION_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
