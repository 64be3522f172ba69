# Sets abut_simde to a folder that holds simde/: the installed headers, or else a pinned release.
set(ABUT_SIMDE_URL https://github.com/simd-everywhere/simde/archive/refs/tags/v0.8.2.tar.gz
    CACHE STRING "Where SIMDe 0.8.2 is fetched from when its headers are not installed")

function(abut_fetch_simde folder)
  set(pinned_hash ed2a3268658f2f2a9b5367628a85ccd4cf9516460ed8604eed369653d49b25fb)
  set(archive ${folder}/simde.tar.gz)
  message(STATUS "Fetching SIMDe from ${ABUT_SIMDE_URL}")
  file(DOWNLOAD ${ABUT_SIMDE_URL} ${archive} STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 60)
  list(POP_FRONT status code cause)
  if(code EQUAL 0)
    file(SHA256 ${archive} hash)
    if(hash STREQUAL pinned_hash)
      file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder} PATTERNS simde-0.8.2/simde)
      return()
    endif()
    set(cause "its SHA-256 is ${hash}, not ${pinned_hash}")
  endif()
  message(FATAL_ERROR "abut needs SIMDe's headers, and cannot use ${ABUT_SIMDE_URL}: ${cause}. "
                      "Install them (Debian: libsimde-dev), or set ABUT_SIMDE_INCLUDE_DIR to the "
                      "folder that holds simde/.")
endfunction()

# Headers alone suit any target, so a cross build may take those of the machine that builds.
find_path(ABUT_SIMDE_INCLUDE_DIR simde/x86/sse2.h PATHS /usr/local/include /usr/include
          CMAKE_FIND_ROOT_PATH_BOTH DOC "The folder that holds simde/")

if(NOT ABUT_SIMDE_INCLUDE_DIR)
  set(abut_simde ${PROJECT_BINARY_DIR}/fetched/simde-0.8.2)
  if(NOT EXISTS ${abut_simde}/simde/x86/sse2.h)
    abut_fetch_simde(${PROJECT_BINARY_DIR}/fetched)
  endif()
elseif(CMAKE_CROSSCOMPILING)
  # That machine's C library lies beside them, and must stay off the target's include path.
  set(abut_simde ${PROJECT_BINARY_DIR}/simde-alone)
  file(COPY ${ABUT_SIMDE_INCLUDE_DIR}/simde/ DESTINATION ${abut_simde}/simde)
else()
  set(abut_simde ${ABUT_SIMDE_INCLUDE_DIR})
endif()
