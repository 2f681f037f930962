banner: A production web server
