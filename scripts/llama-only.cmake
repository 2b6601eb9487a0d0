# llama.cpp's command-line helpers and their HTTP library are half of its compile time, and codeact
# loads neither. The binding forces them on in CMake's cache; a plain variable takes precedence.
set(LLAMA_BUILD_COMMON OFF)
