"""What every part needs and no part owns: errors, digests, files, the stage cache and the loading of plug-ins."""
