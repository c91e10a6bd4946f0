# Puts the package together in build/python, where it can be imported or made a wheel.
set(stage ${PROJECT_BINARY_DIR}/python)
configure_file(pyproject.toml ${stage}/pyproject.toml @ONLY)
file(GLOB protos ${PROJECT_SOURCE_DIR}/proto/bezmap/v1/*.proto)
list(FILTER protos EXCLUDE REGEX "(map|records).proto$")
add_custom_target(bezmap_python_sources
  COMMAND ${CMAKE_COMMAND} -E rm -rf bezmap
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/bezmap bezmap
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/setup.py ${PROJECT_SOURCE_DIR}/LICENSE .
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --python_out=. --pyi_out=. ${protos}
  COMMAND ${CMAKE_COMMAND} -E touch bezmap/v1/__init__.py
  WORKING_DIRECTORY ${stage})
add_custom_target(bezmap_python
  COMMAND ${CMAKE_COMMAND} -E make_directory bezmap/bin
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:bezmap> bezmap/bin/bezmap
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:bezmap_embedded> bezmap/libbezmap.so
  WORKING_DIRECTORY ${stage})
add_dependencies(bezmap_python bezmap bezmap_embedded bezmap_python_sources)
