package awsapi

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Host returns a service's usual host in a region of any partition.
func Host(service, region string) (string, error) {
	return hostOf(service, sts.EndpointParameters{Region: &region})
}

// hostOf takes the region's domain from STS's host, since the SDK keeps its table of partitions to itself.
func hostOf(service string, where sts.EndpointParameters) (string, error) {
	resolved, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(context.Background(), where)
	_, domain, _ := strings.Cut(resolved.URI.Host, ".")
	return service + "." + domain, err
}

// endpoint honours AWS_ENDPOINT_URL, its forms for one service, AWS_USE_FIPS_ENDPOINT, AWS_USE_DUALSTACK_ENDPOINT, and
// the same settings in AWS's config file.
func (c *Client) endpoint(ctx context.Context, api service) (string, error) {
	given := aws.ToString(c.config.BaseEndpoint)
	for _, source := range c.config.ConfigSources {
		if settings, ok := source.(endpointSettings); ok {
			if own, found, _ := settings.GetServiceBaseEndpoint(ctx, api.id); found {
				given = own
				break
			}
		}
	}
	if given != "" {
		return strings.TrimSuffix(given, "/") + "/", nil
	}
	options, name := c.sts.Options().EndpointOptions, api.name
	dualStack := options.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled
	// GovCloud's usual hosts are its FIPS ones.
	if options.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled &&
		(dualStack || !strings.HasPrefix(c.config.Region, "us-gov-")) {
		name += "-fips"
	}
	host, err := hostOf(name, sts.EndpointParameters{Region: &c.config.Region, UseDualStack: &dualStack})
	return "https://" + host + "/", err
}

type endpointSettings interface {
	GetServiceBaseEndpoint(ctx context.Context, serviceID string) (string, bool, error)
}
