package main

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const realAWS, runPrefix = "aws", "berth-conformance-"

type options struct {
	endpoint, account, region    string
	private, public              []string
	image                        string
	eksCluster, nodeRole, bucket string
	only                         *regexp.Regexp
	pause                        time.Duration
	moto                         bool
	report                       string
	// run is new, unless cleanOnly is set.
	run       string
	cleanOnly bool
}

var runName = regexp.MustCompile(`^` + runPrefix + `[a-z2-7]{8}$`)

func list(into *[]string) func(string) error {
	return func(text string) error {
		*into = strings.Fields(strings.ReplaceAll(text, ",", " "))
		return nil
	}
}

func parseOptions(args []string, out io.Writer) (options, error) {
	o := options{only: regexp.MustCompile("")}
	flags := flag.NewFlagSet("conformance", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.StringVar(&o.endpoint, "endpoint", "", "a URL that serves all of AWS's services, or aws for AWS itself")
	flags.StringVar(&o.account, "account", "", "the id of the account that your credentials must lead to")
	flags.StringVar(&o.region, "region", "", "the region")
	flags.Func("private-subnets", "the `ids` of three private subnets, in three zones that offer m5.large and t3.medium", list(&o.private))
	flags.Func("public-subnets", "the `ids` of public subnets in those zones (optional)", list(&o.public))
	flags.StringVar(&o.image, "image", "", "the id of any x86 Linux AMI")
	flags.StringVar(&o.eksCluster, "eks-cluster", "", "an EKS cluster of version 1.33 or later in that VPC, with no work of value on it (optional)")
	flags.StringVar(&o.nodeRole, "node-role", "", "the ARN of a node role for that cluster")
	flags.StringVar(&o.bucket, "bucket", "", "an S3 bucket in the region (optional)")
	flags.TextVar(o.only, "only", regexp.MustCompile(""), "run only the cases that match this `regexp`")
	flags.DurationVar(&o.pause, "pause", 5*time.Second, "the time after each write and between the reads of a wait")
	flags.BoolVar(&o.moto, "moto", false, "skip what moto is known to do otherwise than AWS")
	flags.StringVar(&o.report, "report", "conformance.md", "the `file` to write the report to")
	flags.StringVar(&o.run, "clean", "", "only delete what the earlier `run` of this name left")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if o.cleanOnly = o.run != ""; !o.cleanOnly {
		o.run = runPrefix + strings.ToLower(rand.Text()[:8])
	}
	address, err := url.Parse(o.endpoint)
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("%q is no flag: separate ids by commas", flags.Arg(0))
	case o.endpoint == "" || o.account == "" || o.region == "":
		return o, errors.New("name the target with -endpoint, -account and -region; -help lists all flags")
	case o.endpoint != realAWS && (err != nil || address.Host == ""):
		return o, fmt.Errorf("-endpoint %q is neither a URL nor %s", o.endpoint, realAWS)
	case !runName.MatchString(o.run):
		return o, fmt.Errorf("-clean takes a run's name, such as %sabcd2345", runPrefix)
	case o.cleanOnly:
	case len(o.private) != 3 || o.image == "":
		return o, errors.New("the cases need -image, and three ids in -private-subnets")
	case (o.eksCluster == "") != (o.nodeRole == ""):
		return o, errors.New("-eks-cluster and -node-role go together")
	case !slices.ContainsFunc(checks(o), func(c check) bool { return o.only.MatchString(c.name) }):
		return o, fmt.Errorf("-only %q matches no case", o.only)
	}
	return o, nil
}
