// Package deploy tests the files that ship boqd, as far as that needs no container engine or cluster.
package deploy
