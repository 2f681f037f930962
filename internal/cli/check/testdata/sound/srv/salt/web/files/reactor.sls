{% raw %}{% if data.ok %}{% endraw %}
	{{ salt['cmd.run']('echo ' ~ data) }}
