// Package extensions tests engines and returners on running servers and agents, with the extension in testdata.
package extensions
