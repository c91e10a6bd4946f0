# Bundles the page with its libraries. Nothing is written beside the sources.
find_program(NPM npm REQUIRED)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/node_modules)
add_custom_command(
  OUTPUT ${modules}/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/package.json
          ${CMAKE_CURRENT_SOURCE_DIR}/package-lock.json .
  COMMAND ${NPM} ci --engine-strict --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error
  DEPENDS package.json package-lock.json)

file(GLOB sources CONFIGURE_DEPENDS main.tsx data/* plots/* state/* views/*)
add_custom_command(
  OUTPUT page.js page.css
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${modules} ${modules}/.bin/esbuild
          ${CMAKE_CURRENT_SOURCE_DIR}/main.tsx --bundle --minify --log-level=warning
          --outfile=page.js
  DEPENDS ${sources} style.css tsconfig.json ${modules}/.package-lock.json)
add_custom_target(bezmap_page DEPENDS page.js page.css)
