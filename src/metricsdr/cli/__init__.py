"""The command line. It imports the numerical stack only once a command runs."""
