# What `cmake --install` lays out. scripts/releasing/package reads this too, with no compiler.
include(GNUInstallDirs)

get_filename_component(tree ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

if(TARGET provision)
  install(TARGETS provision)
endif()

install(FILES ${tree}/README.md TYPE DOC)
install(DIRECTORY ${tree}/docs TYPE DOC FILES_MATCHING PATTERN *.md)

# Not with the manual, which container images leave out. The patterns skip what runs leave behind.
install(DIRECTORY ${tree}/examples ${tree}/schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/provision
        FILES_MATCHING PATTERN *.json PATTERN *.yaml PATTERN *.yml)

if(NOT WIN32)
  # With the prefix /usr, Ansible looks here by itself.
  install(DIRECTORY ${tree}/ansible/ansible_collections
          DESTINATION ${CMAKE_INSTALL_DATADIR}/ansible/collections
          PATTERN __pycache__ EXCLUDE PATTERN .* EXCLUDE)
endif()
