package awsapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// clientFor returns a client that reads no real credentials. With no endpoint, it must not be used for a call.
func clientFor(t *testing.T, region, endpoint string) *Client {
	for name, setting := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_EC2": "", "AWS_ENDPOINT_URL_AUTO_SCALING": "", "AWS_PROFILE": "",
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "", "AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, setting)
	}
	client, err := New(t.Context(), region, "")
	require.NoError(t, err)
	return client
}

func answering(t *testing.T, answer http.HandlerFunc) *Client {
	server := httptest.NewServer(answer)
	t.Cleanup(server.Close)
	return clientFor(t, "eu-west-1", server.URL)
}

func TestEndpoints(t *testing.T) {
	ec2 := service{"ec2", "EC2", ""}
	assert.Equal(t, "https://ec2.eu-west-1.amazonaws.com/", clientFor(t, "eu-west-1", "").endpoint(t.Context(), ec2))
	assert.Equal(t, "https://ec2.cn-north-1.amazonaws.com.cn/", clientFor(t, "cn-north-1", "").endpoint(t.Context(), ec2))
	client := clientFor(t, "eu-west-1", "http://127.0.0.1:1")
	t.Setenv("AWS_ENDPOINT_URL_AUTO_SCALING", "http://127.0.0.1:2/")
	assert.Equal(t, "http://127.0.0.1:1/", client.endpoint(t.Context(), ec2))
	assert.Equal(t, "http://127.0.0.1:2/", client.endpoint(t.Context(), autoScaling()))
}

func TestAListingIsWholeOrAnError(t *testing.T) {
	const page = `<DescribeInstancesResponse xmlns="http://ec2.amazonaws.com/doc/2016-11-15/"><reservationSet>%s</reservationSet>%s</DescribeInstancesResponse>`
	const reservation = `<item><instancesSet><item><instanceId>%s</instanceId></item></instancesSet></item>`
	status, last := http.StatusOK, fmt.Sprintf(page, fmt.Sprintf(reservation+reservation, "b", "c"), "")
	client := answering(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Contains(t, r.Header.Get("Authorization"), "/eu-west-1/ec2/aws4_request")
		switch r.FormValue("NextToken") {
		case "":
			fmt.Fprintf(w, page, fmt.Sprintf(reservation, "a"), "<nextToken>2</nextToken>")
		case "2":
			fmt.Fprintf(w, page, "", "<nextToken>3</nextToken>")
		default:
			w.WriteHeader(status)
			fmt.Fprint(w, last)
		}
	})
	members, err := client.GroupMembers(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []Instance{{ID: "a"}, {ID: "b"}, {ID: "c"}}, members)

	for _, last = range []string{"<html></html>", "", last[:len(last)-20]} {
		_, err = client.GroupMembers(t.Context())
		assert.ErrorContains(t, err, "the answer is not AWS's")
	}
	status, last = 503,
		"<Response><Errors><Error><Code>RequestLimitExceeded</Code><Message>Slow.</Message></Error></Errors></Response>"
	_, err = client.GroupMembers(t.Context())
	assert.EqualError(t, err, "DescribeInstances: RequestLimitExceeded: Slow.")
}

func TestOnlyAValidationErrorEndsAnAction(t *testing.T) {
	code := "ValidationError"
	client := answering(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code></Error></ErrorResponse>", code)
	})
	active, err := client.Complete(t.Context(), Action{}, "CONTINUE")
	require.NoError(t, err)
	assert.False(t, active)
	code = "Throttling"
	_, err = client.Heartbeat(t.Context(), Action{})
	assert.ErrorContains(t, err, "Throttling")
}
