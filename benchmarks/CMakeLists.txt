accelscope_add_folders()
