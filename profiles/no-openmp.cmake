# Needs only the C library. Work runs on the calling thread, or on the host's pool.
set(ABUT_OPENMP OFF CACHE BOOL "")
