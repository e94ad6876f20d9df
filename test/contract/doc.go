// Package contract checks the AWS stand-in through the real SDK clients. With the build tag e2e the
// same cases also run on moto, save those in which moto is known to differ from AWS.
package contract
