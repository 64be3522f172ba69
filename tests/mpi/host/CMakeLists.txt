# A host that finds abut::mpi installed, and names nothing else.
cmake_minimum_required(VERSION 3.21)
project(host LANGUAGES C)
find_package(abut CONFIG REQUIRED)
add_executable(host ${SOURCE})
target_link_libraries(host PRIVATE abut::mpi m)
