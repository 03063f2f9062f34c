# This lists what `cmake --install` installs. scripts/releasing/package reads it with no compiler.
include(GNUInstallDirs)

get_filename_component(tree ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

if(TARGET provision)
  install(TARGETS provision)
endif()

install(FILES ${tree}/README.md TYPE DOC)
install(DIRECTORY ${tree}/docs TYPE DOC FILES_MATCHING PATTERN *.md)

# These do not go with the manual, which container images leave out. The patterns skip the files
# that runs leave behind.
install(DIRECTORY ${tree}/examples ${tree}/schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/provision
        PATTERN review.md EXCLUDE PATTERN mkosi.output EXCLUDE PATTERN provision EXCLUDE PATTERN .* EXCLUDE)
# Programs keep their mode.
install(PROGRAMS ${tree}/examples/images/mkosi.postinst
        DESTINATION ${CMAKE_INSTALL_DATADIR}/provision/examples/images)
install(PROGRAMS ${tree}/examples/monitoring/slurm-health-check
        DESTINATION ${CMAKE_INSTALL_DATADIR}/provision/examples/monitoring)

if(NOT WIN32)
  install(FILES ${tree}/docs/provision.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${tree}/completions/provision.bash RENAME provision
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${tree}/completions/provision.fish
          DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
  # Debian's zsh looks in the one below /usr, and other builds in the other.
  foreach(folder vendor-completions site-functions)
    install(FILES ${tree}/completions/provision.zsh RENAME _provision
            DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
  endforeach()

  # With the prefix /usr, Ansible looks here by itself.
  install(DIRECTORY ${tree}/ansible/ansible_collections
          DESTINATION ${CMAKE_INSTALL_DATADIR}/ansible/collections
          PATTERN __pycache__ EXCLUDE PATTERN .* EXCLUDE)
endif()
