# Builds one of the folders beside this file as an interface package. See `build`.
cmake_minimum_required(VERSION 3.21)
project(${PACKAGE})

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(dependency ${DEPENDENCIES})
  find_package(${dependency} REQUIRED)
endforeach()

# Python needs the C type supports alone, and the C++ ones take most of the time.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/* srv/* action/*)
rosidl_generate_interfaces(${PACKAGE} ${interfaces} DEPENDENCIES ${DEPENDENCIES})

# The wheels' targets name include folders of the machine that built them.
get_property(imported DIRECTORY PROPERTY IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
set_target_properties(${imported} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")

ament_package()
