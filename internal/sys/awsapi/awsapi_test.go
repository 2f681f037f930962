package awsapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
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
	client, err := New(t.Context(), region, Role{})
	require.NoError(t, err)
	return client
}

func answering(t *testing.T, answer http.HandlerFunc) *Client {
	server := httptest.NewServer(answer)
	t.Cleanup(server.Close)
	return clientFor(t, "eu-west-1", server.URL)
}

func TestEndpoints(t *testing.T) {
	endpoint := func(client *Client, api service) string {
		address, err := client.endpoint(t.Context(), api)
		require.NoError(t, err)
		return address
	}
	for settings, host := range map[string]string{
		"eu-west-1":           "ec2.eu-west-1.amazonaws.com",
		"us-east-1":           "ec2.us-east-1.amazonaws.com",
		"cn-north-1":          "ec2.cn-north-1.amazonaws.com.cn",
		"eusc-de-east-1":      "ec2.eusc-de-east-1.amazonaws.eu",
		"us-isob-east-1":      "ec2.us-isob-east-1.sc2s.sgov.gov",
		"us-east-2 fips":      "ec2-fips.us-east-2.amazonaws.com",
		"us-gov-west-1 fips":  "ec2.us-gov-west-1.amazonaws.com",
		"us-east-2 dual":      "ec2.us-east-2.api.aws",
		"us-east-2 dual fips": "ec2-fips.us-east-2.api.aws",
	} {
		t.Setenv("AWS_USE_FIPS_ENDPOINT", fmt.Sprint(strings.Contains(settings, "fips")))
		t.Setenv("AWS_USE_DUALSTACK_ENDPOINT", fmt.Sprint(strings.Contains(settings, "dual")))
		assert.Equal(t, "https://"+host+"/", endpoint(clientFor(t, strings.Fields(settings)[0], ""), ec2))
	}
	client := clientFor(t, "eu-west-1", "http://127.0.0.1:1")
	t.Setenv("AWS_ENDPOINT_URL_AUTO_SCALING", "http://127.0.0.1:2/")
	assert.Equal(t, "http://127.0.0.1:1/", endpoint(client, ec2))
	assert.Equal(t, "http://127.0.0.1:2/", endpoint(client, autoScaling))
}

func TestEveryPublicCertificateIsFit(t *testing.T) {
	regions := regexp.MustCompile(`(?m)^[a-z]+(-[a-z]+)+-\d$`).FindAllString(publicCertificates, -1)
	require.Len(t, regions, strings.Count(publicCertificates, "BEGIN CERTIFICATE"))
	keys := map[string]bool{}
	for _, region := range regions {
		certificate, err := PublicCertificate(region)
		require.NoError(t, err, region)
		assert.NoError(t, CheckIdentityCertificate(certificate), region)
		assert.Greater(t, certificate.NotAfter.Year(), 2190, region)
		keys[string(certificate.RawSubjectPublicKeyInfo)] = true
	}
	assert.Len(t, keys, len(regions))
	unknown, err := PublicCertificate("east-1")
	require.NoError(t, err)
	assert.Nil(t, unknown)
}

func TestARoleIsAssumedWithItsExternalID(t *testing.T) {
	answering(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not %s.</Message></Error></ErrorResponse>",
			r.FormValue("ExternalId"))
	})
	client, err := New(t.Context(), "eu-west-1", Role{ARN: "arn:aws:iam::123456789012:role/brine", ExternalID: "word"})
	require.NoError(t, err)
	_, err = client.Account(t.Context())
	assert.EqualError(t, err, "AssumeRole: AccessDenied: Not word.")
}

func TestStatesAreAskedForByIDAndAFailureLosesOnlyItsOwn(t *testing.T) {
	client := answering(t, func(w http.ResponseWriter, r *http.Request) {
		first := r.FormValue("InstanceIds.member.1")
		if first == "50" || r.Form.Has("InstanceIds.member.51") {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		fmt.Fprintf(w, `<%sResponse><%[1]sResult><AutoScalingInstances><member><InstanceId>%s</InstanceId>
			<LifecycleState>Pending:Wait</LifecycleState></member></AutoScalingInstances></%[1]sResult></%[1]sResponse>`,
			r.FormValue("Action"), first)
	})
	var instances []string
	for i := range 120 {
		instances = append(instances, fmt.Sprint(i))
	}
	states, err := client.States(t.Context(), instances)
	assert.Error(t, err)
	assert.Equal(t, map[string]string{"0": "Pending:Wait", "100": "Pending:Wait"}, states)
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
	_, err = client.Confirm(t.Context(), Action{})
	assert.ErrorContains(t, err, "Throttling")
}
