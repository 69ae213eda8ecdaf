# A model as a shared library, with its scenario beside it. It needs only the headers: the command has the code.
add_library(herd MODULE herd.c)
set_target_properties(herd PROPERTIES PREFIX "")
target_link_libraries(herd PRIVATE tickwork::headers)
configure_file(herd.lua herd.lua COPYONLY)
