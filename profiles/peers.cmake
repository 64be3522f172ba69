# The default build, with the installed peers in its benchmarks.
set(ABUT_PEERS ON CACHE BOOL "")
