"""What translated code calls while it runs. `namespace` lists it all."""
