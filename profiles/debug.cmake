# Unoptimised, with symbols.
set(CMAKE_BUILD_TYPE Debug CACHE STRING "")
