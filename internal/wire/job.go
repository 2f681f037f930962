package wire

// JobHeader names the job for which a request is made, if any. All of a job's requests see the same git commits.
const JobHeader = "Brine-Job"
