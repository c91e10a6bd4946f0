# Installs the program and the libraries, and packs each as a .deb.
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bezmap)
set(include_dir ${CMAKE_INSTALL_INCLUDEDIR}/bezmap)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)

function(bezmap_install_libraries name)
  install(TARGETS ${ARGN} EXPORT ${name} INCLUDES DESTINATION ${include_dir})
  install(EXPORT ${name} NAMESPACE bezmap:: DESTINATION ${config_dir})
endfunction()

bezmap_install_libraries(core bezmap_core)
bezmap_install_libraries(client bezmap_client bezmap_io bezmap_messages bezmap_proto bezmap_stubs)
install(DIRECTORY core io proto client ${PROJECT_BINARY_DIR}/generated/ DESTINATION ${include_dir}
        FILES_MATCHING PATTERN *.h PATTERN python EXCLUDE PATTERN v1 EXCLUDE)
install(DIRECTORY proto/bezmap/v1 ${PROJECT_BINARY_DIR}/generated/bezmap/v1
        DESTINATION ${include_dir}/bezmap FILES_MATCHING PATTERN *.h PATTERN *.proto)
write_basic_package_version_file(bezmapConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/bezmapConfig.cmake cmake/ClientDependencies.cmake
              ${PROJECT_BINARY_DIR}/bezmapConfigVersion.cmake DESTINATION ${config_dir})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(data_dir ${CMAKE_INSTALL_DATADIR})
install(TARGETS bezmap)
install(FILES cli/completions/bezmap.bash DESTINATION ${data_dir}/bash-completion/completions RENAME bezmap)
install(FILES cli/completions/bezmap.fish DESTINATION ${data_dir}/fish/vendor_completions.d)
install(FILES cli/completions/_bezmap DESTINATION ${data_dir}/zsh/vendor-completions)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The bezmap developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "multi-objective hyperparameter tuning")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME bezmap)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The command, with its server and its worker.")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libbezmap-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "The C++ libraries, their headers and the API's protos.")
string(JOIN ", " CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS
  libabsl-dev libcsv-dev libeigen3-dev libgrpc++-dev libhwy-dev libprotobuf-dev libspdlog-dev
  libssl-dev libunistring-dev libyaml-cpp-dev pkg-config protobuf-compiler-grpc zlib1g-dev)
include(CPack)
