// Package replay checks Berth's readers, `berth plan` and the stand-in against replies that real AWS gave.
// The recordings are cloud-custodian's and no part of this project: BERTH_RECORDINGS names their folder.
package replay
