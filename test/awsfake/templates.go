package awsfake

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Template is a launch template with its versions, oldest first.
type Template struct {
	types.LaunchTemplate
	Versions []types.LaunchTemplateVersion
	// LastNumber is the highest number ever given to a version.
	LastNumber int64
}

const (
	latestVersion  = "$Latest"
	defaultVersion = "$Default"
	maxUserData    = 16384
)

var templateName = regexp.MustCompile(`^[a-zA-Z0-9().\-/_]{3,128}$`)

// Version returns the version with a number, $Latest or $Default, or nil.
func (t *Template) Version(name string) *types.LaunchTemplateVersion {
	number, _ := strconv.ParseInt(name, 10, 64)
	switch name {
	case latestVersion:
		number = *t.LatestVersionNumber
	case defaultVersion, "":
		number = *t.DefaultVersionNumber
	}
	for i := range t.Versions {
		if *t.Versions[i].VersionNumber == number {
			return &t.Versions[i]
		}
	}
	return nil
}

// Latest returns the data of the latest version.
func (t *Template) Latest() *types.ResponseLaunchTemplateData {
	return t.Version(latestVersion).LaunchTemplateData
}

func (t *Template) noVersion(name string) *Error {
	return refuse("InvalidLaunchTemplateId.VersionNotFound", "Could not find the version %s of the launch template %s", name, *t.LaunchTemplateId)
}

func (r *Region) template(id, name *string) (*Template, *Error) {
	if (id == nil) == (name == nil) {
		return nil, refuse("InvalidParameterCombination", "Specify either the launch template ID or its name")
	}
	if t := find(r.AllTemplates, func(t *Template) bool { return *t.LaunchTemplateId == val(id) || *t.LaunchTemplateName == val(name) }); t != nil {
		return t, nil
	}
	if id != nil {
		return nil, refuse("InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist.", *id)
	}
	return nil, refuse("InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", *name)
}

func (r *Region) createLaunchTemplate(in *ec2.CreateLaunchTemplateInput) (*ec2.CreateLaunchTemplateOutput, *Error) {
	return once(r, in.ClientToken, in, "IdempotentParameterMismatch", func() (*ec2.CreateLaunchTemplateOutput, *Error) {
		name := val(in.LaunchTemplateName)
		if !templateName.MatchString(name) {
			return nil, refuse("InvalidLaunchTemplateName.MalformedException", "A launch template name has 3 to 128 letters, digits and ( ) . - / _")
		}
		if _, missing := r.template(nil, &name); missing == nil {
			return nil, refuse("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.")
		}
		var tags map[string]string
		for _, spec := range in.TagSpecifications {
			if spec.ResourceType != types.ResourceTypeLaunchTemplate {
				return nil, invalidValue("'%s' is not a valid taggable resource type for this operation.", spec.ResourceType)
			}
			var err *Error
			if tags, err = withEC2Tags(tags, spec.Tags); err != nil {
				return nil, err
			}
		}
		data := converted[types.ResponseLaunchTemplateData](in.LaunchTemplateData)
		if err := checkVersion(data, in.VersionDescription); err != nil {
			return nil, err
		}
		t := r.addTemplate(name, tags)
		r.addVersion(t, data, in.VersionDescription)
		return &ec2.CreateLaunchTemplateOutput{LaunchTemplate: &t.LaunchTemplate}, nil
	})
}

func (r *Region) addTemplate(name string, tags map[string]string) *Template {
	t := &Template{LaunchTemplate: types.LaunchTemplate{
		LaunchTemplateId: new(r.cloud.newID("lt")), LaunchTemplateName: &name,
		CreateTime: new(r.cloud.now()), DefaultVersionNumber: new(int64(1)), Tags: ec2Tags(tags),
	}}
	r.AllTemplates = append(r.AllTemplates, t)
	return t
}

func (r *Region) addVersion(t *Template, data types.ResponseLaunchTemplateData, description *string) *types.LaunchTemplateVersion {
	t.LastNumber++
	t.LatestVersionNumber = new(t.LastNumber)
	t.Versions = append(t.Versions, types.LaunchTemplateVersion{
		LaunchTemplateId: t.LaunchTemplateId, LaunchTemplateName: t.LaunchTemplateName,
		VersionNumber: t.LatestVersionNumber, VersionDescription: description, DefaultVersion: new(t.LastNumber == 1),
		CreateTime: new(r.cloud.now()), CreatedBy: new("arn:aws:iam::" + r.Account.ID + ":root"), LaunchTemplateData: &data,
	})
	return t.Version(latestVersion)
}

// checkVersion is lax, as EC2 is: what a version refers to is checked when a group uses it.
func checkVersion(data types.ResponseLaunchTemplateData, description *string) *Error {
	userData, err := base64.StdEncoding.DecodeString(val(data.UserData))
	switch {
	case reflect.ValueOf(data).IsZero():
		return refuse("MissingParameter", "The request must contain the parameter LaunchTemplateData")
	case err != nil:
		return refuse("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.")
	case len(userData) > maxUserData:
		return refuse("InvalidUserData.Malformed", "User data is limited to %d bytes.", maxUserData)
	case len(val(description)) > 255:
		return invalidValue("A version description has 255 characters at most")
	}
	for _, spec := range data.TagSpecifications {
		if len(spec.Tags) == 0 {
			return invalidValue("Tag specification must have at least one tag")
		}
		if _, err := withEC2Tags(nil, spec.Tags); err != nil {
			return err
		}
	}
	return nil
}

func (r *Region) createLaunchTemplateVersion(in *ec2.CreateLaunchTemplateVersionInput) (*ec2.CreateLaunchTemplateVersionOutput, *Error) {
	return once(r, in.ClientToken, in, "IdempotentParameterMismatch", func() (*ec2.CreateLaunchTemplateVersionOutput, *Error) {
		t, err := r.template(in.LaunchTemplateId, in.LaunchTemplateName)
		if err != nil {
			return nil, err
		}
		data := converted[types.ResponseLaunchTemplateData](in.LaunchTemplateData)
		if in.SourceVersion != nil {
			source := t.Version(*in.SourceVersion)
			if source == nil {
				return nil, t.noVersion(*in.SourceVersion)
			}
			inherit(&data, clone(source.LaunchTemplateData))
		}
		if err := checkVersion(data, in.VersionDescription); err != nil {
			return nil, err
		}
		defer r.retryStalled()
		return &ec2.CreateLaunchTemplateVersionOutput{LaunchTemplateVersion: r.addVersion(t, data, in.VersionDescription)}, nil
	})
}

func inherit(data, source *types.ResponseLaunchTemplateData) {
	to, from := reflect.ValueOf(data).Elem(), reflect.ValueOf(source).Elem()
	for i := range to.NumField() {
		if to.Field(i).CanSet() && to.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
}

func (r *Region) modifyLaunchTemplate(in *ec2.ModifyLaunchTemplateInput) (*ec2.ModifyLaunchTemplateOutput, *Error) {
	t, err := r.template(in.LaunchTemplateId, in.LaunchTemplateName)
	if err != nil {
		return nil, err
	}
	chosen := t.Version(val(in.DefaultVersion))
	if chosen == nil {
		return nil, t.noVersion(*in.DefaultVersion)
	}
	t.Version(defaultVersion).DefaultVersion = new(false)
	chosen.DefaultVersion, t.DefaultVersionNumber = new(true), chosen.VersionNumber
	return &ec2.ModifyLaunchTemplateOutput{LaunchTemplate: &t.LaunchTemplate}, nil
}

func (r *Region) describeLaunchTemplates(in *ec2.DescribeLaunchTemplatesInput) (*ec2.DescribeLaunchTemplatesOutput, *Error) {
	name := func(t *Template) string { return *t.LaunchTemplateName }
	items, err := named(r.AllTemplates, in.LaunchTemplateNames, name, "InvalidLaunchTemplateName.NotFoundException")
	if err != nil {
		return nil, err
	}
	items, token, err := listing[*Template]{
		id:           func(t *Template) string { return *t.LaunchTemplateId },
		notFoundCode: "InvalidLaunchTemplateId.NotFound", paging: ec2Paging(1, 200, 200),
		tags:   func(t *Template) []types.Tag { return t.Tags },
		fields: fields[*Template]{"launch-template-name": name},
	}.list(r.cloud, items, in.LaunchTemplateIds, in.Filters, in.MaxResults, in.NextToken)
	templates := mapped(items, func(t *Template) types.LaunchTemplate { return t.LaunchTemplate })
	return &ec2.DescribeLaunchTemplatesOutput{LaunchTemplates: templates, NextToken: token}, err
}

func (r *Region) describeLaunchTemplateVersions(in *ec2.DescribeLaunchTemplateVersionsInput) (*ec2.DescribeLaunchTemplateVersionsOutput, *Error) {
	templates := r.AllTemplates
	if in.LaunchTemplateId != nil || in.LaunchTemplateName != nil {
		t, err := r.template(in.LaunchTemplateId, in.LaunchTemplateName)
		if err != nil {
			return nil, err
		}
		templates = []*Template{t}
	} else if len(in.Versions) == 0 || len(without(without(in.Versions, latestVersion), defaultVersion)) > 0 {
		return nil, refuse("MissingParameter", "Without a launch template, the versions must be $Latest or $Default")
	}
	var versions []*types.LaunchTemplateVersion
	for _, t := range templates {
		chosen, err := t.choose(in)
		if err != nil {
			return nil, err
		}
		versions = append(versions, chosen...)
	}
	versions, token, err := listing[*types.LaunchTemplateVersion]{
		// The newest comes first.
		id: func(v *types.LaunchTemplateVersion) string {
			return fmt.Sprint(*v.LaunchTemplateId, 9e8-*v.VersionNumber)
		},
		paging: ec2Paging(1, 200, 200),
	}.list(r.cloud, versions, nil, in.Filters, in.MaxResults, in.NextToken)
	return &ec2.DescribeLaunchTemplateVersionsOutput{LaunchTemplateVersions: mapped(versions, val), NextToken: token}, err
}

func (t *Template) choose(in *ec2.DescribeLaunchTemplateVersionsInput) ([]*types.LaunchTemplateVersion, *Error) {
	var chosen []*types.LaunchTemplateVersion
	for _, name := range in.Versions {
		version := t.Version(name)
		if version == nil {
			return nil, t.noVersion(name)
		}
		if !slices.Contains(chosen, version) {
			chosen = append(chosen, version)
		}
	}
	if len(in.Versions) > 0 {
		return chosen, nil
	}
	least, _ := strconv.ParseInt(val(in.MinVersion), 10, 64)
	most, err := strconv.ParseInt(val(in.MaxVersion), 10, 64)
	if err != nil {
		most = t.LastNumber
	}
	for i, version := range t.Versions {
		if least <= *version.VersionNumber && *version.VersionNumber <= most {
			chosen = append(chosen, &t.Versions[i])
		}
	}
	return chosen, nil
}

func (r *Region) deleteLaunchTemplateVersions(in *ec2.DeleteLaunchTemplateVersionsInput) (*ec2.DeleteLaunchTemplateVersionsOutput, *Error) {
	t, err := r.template(in.LaunchTemplateId, in.LaunchTemplateName)
	if err != nil {
		return nil, err
	}
	if len(in.Versions) == 0 || len(in.Versions) > 200 {
		return nil, invalidValue("A call deletes 1 to 200 versions")
	}
	out := &ec2.DeleteLaunchTemplateVersionsOutput{}
	for _, name := range in.Versions {
		number, err := strconv.ParseInt(name, 10, 64)
		var failure *types.ResponseError
		switch {
		case err != nil || t.Version(name) == nil:
			failure = &types.ResponseError{Code: types.LaunchTemplateErrorCodeLaunchTemplateVersionDoesNotExist, Message: new("The launch template version does not exist")}
		case number == *t.DefaultVersionNumber:
			failure = &types.ResponseError{Code: types.LaunchTemplateErrorCodeUnexpectedError, Message: new("The default version cannot be deleted")}
		}
		if failure != nil {
			out.UnsuccessfullyDeletedLaunchTemplateVersions = append(out.UnsuccessfullyDeletedLaunchTemplateVersions,
				types.DeleteLaunchTemplateVersionsResponseErrorItem{LaunchTemplateId: t.LaunchTemplateId, VersionNumber: &number, ResponseError: failure})
			continue
		}
		t.Versions = kept(t.Versions, func(v types.LaunchTemplateVersion) bool { return *v.VersionNumber != number })
		t.LatestVersionNumber = t.Versions[len(t.Versions)-1].VersionNumber
		out.SuccessfullyDeletedLaunchTemplateVersions = append(out.SuccessfullyDeletedLaunchTemplateVersions,
			types.DeleteLaunchTemplateVersionsResponseSuccessItem{LaunchTemplateId: t.LaunchTemplateId, VersionNumber: &number})
	}
	return out, nil
}

// EC2 deletes a template even while a group uses it.
func (r *Region) deleteLaunchTemplate(in *ec2.DeleteLaunchTemplateInput) (*ec2.DeleteLaunchTemplateOutput, *Error) {
	t, err := r.template(in.LaunchTemplateId, in.LaunchTemplateName)
	if err != nil {
		return nil, err
	}
	r.AllTemplates = without(r.AllTemplates, t)
	return &ec2.DeleteLaunchTemplateOutput{LaunchTemplate: &t.LaunchTemplate}, nil
}
