collect_ignore_glob = ["*"]  # scripts and plugins, which --doctest-modules would import
