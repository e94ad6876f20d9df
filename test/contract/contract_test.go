package contract

// contract holds the cases. motoDiffers says why a case is not run on moto.
var contract = []struct {
	name        string
	run         func(*world)
	motoDiffers string
}{
	{name: "subnets and routes", run: subnetsAndRoutes},
	{name: "zones types and images", run: zonesTypesAndImages},
	{name: "template lifecycle", run: templateLifecycle},
	{name: "group lifecycle", run: groupLifecycle},
	{name: "group tags", run: groupTags},
	{name: "mixed instances", run: mixedInstances},
	{name: "lifecycle hooks", run: lifecycleHooks},
	{name: "nodegroup lifecycle", run: nodegroupLifecycle},
	{name: "roles", run: roles},
	{name: "objects", run: objects},
	{name: "missing parameter", run: missingParameter},

	{name: "pages and filters", run: pagesAndFilters, motoDiffers: "it does not page subnets, and answers 500 to an unknown filter"},
	{name: "template tags", run: templateTags, motoDiffers: "it does not report tags added after creation"},
	{name: "template versions", run: templateVersions, motoDiffers: "it ignores ClientToken and SourceVersion, and cannot delete versions"},
	{name: "group refusals", run: groupRefusals, motoDiffers: "it accepts duplicate names and sizes out of bounds"},
	{name: "zone change", run: zoneChange, motoDiffers: "it puts all instances in the first subnet"},
	{name: "nodegroup refusals", run: nodegroupRefusals, motoDiffers: "it does not check sizes, versions, subnets or roles"},
	{name: "nodegroup tags", run: nodegroupTags, motoDiffers: "it has no EKS tag calls"},
}
