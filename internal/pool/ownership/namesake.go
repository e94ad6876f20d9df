package ownership

// BelongsToNamesake says whether a launch template shows that it, and the group
// that runs on it, were made for another pool of this name. bootstrapSecret is
// the BootstrapSecretTag of its latest version.
func (p Pool) BelongsToNamesake(templateTags map[string]string, bootstrapSecret string) bool {
	if owner, tagged := templateTags[OwnerTag]; tagged {
		return owner != p.ID()
	}
	return p.ServesOtherNamespace(bootstrapSecret)
}
