"""Sessions that initialise, restore, save and recover by themselves, and the training loops built on them."""
