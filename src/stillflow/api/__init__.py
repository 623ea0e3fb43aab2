"""The functions and classes that programs call, by subject."""
