{% not Jinja
