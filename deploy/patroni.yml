# Patroni's settings for the first database host. On the second, change `name` and both `connect_address` lines.
# Choose the three passwords, the same on both hosts, and let only PostgreSQL's user read this file.
scope: evenhand
name: db1

restapi:
  listen: 0.0.0.0:8008
  connect_address: db1.example.com:8008
  authentication:
    username: patroni
    password: PATRONI_PASSWORD

etcd3:
  hosts: etcd1.example.com:2379,etcd2.example.com:2379,etcd3.example.com:2379
  use_proxies: true  # Use these addresses, and not the ones that etcd advertises.

postgresql:
  listen: 0.0.0.0:5432
  connect_address: db1.example.com:5432
  data_dir: /var/lib/postgresql/evenhand
  bin_dir: /usr/lib/postgresql/18/bin
  pgpass: /var/lib/postgresql/evenhand.pgpass
  authentication:
    superuser:
      username: postgres
      password: SUPERUSER_PASSWORD
    replication:
      username: replicator
      password: REPLICATION_PASSWORD
  basebackup:
    checkpoint: fast
  pg_hba:
    - host all,replication all 127.0.0.1/32 scram-sha-256
    - host all,replication all ::1/128 scram-sha-256
    - host all,replication all 10.0.0.0/8 scram-sha-256  # your private network, with both databases and Evenhand
  parameters:
    unix_socket_directories: ""
    log_error_verbosity: terse  # An error's detail quotes rows.

# Patroni reads this section once, when it makes the cluster. After that, use `patronictl edit-config`.
bootstrap:
  initdb:
    - encoding: UTF8
    - data-checksums
  dcs:
    # A dead leader is replaced when its lease runs out. Twenty seconds is the shortest lease that Patroni allows.
    ttl: 20
    loop_wait: 2
    retry_timeout: 5
    # Commits wait for the standby, and only a standby that has them all can be promoted. Strict mode is left off,
    # because it would stop play for as long as only one node is up.
    synchronous_mode: true
    # If only etcd is away, the leader goes on for as long as it can reach the standby.
    failsafe_mode: true
    postgresql:
      use_pg_rewind: true  # A former leader comes back as the standby, with no person.
      parameters:
        max_slot_wal_keep_size: 10GB  # A standby that has gone for good must not fill the disk.
        wal_sender_timeout: 5s  # Commits wait this long for a standby whose host has gone without a word.
        # These are for point-in-time recovery. Both nodes archive, so that a failover leaves no gap.
        archive_mode: always
        archive_timeout: 300
        archive_command: >-
          to=/mnt/backups/wal/%f.gz; test -f $to || { gzip -1 < %p > $to.$$ && sync $to.$$ && mv $to.$$ $to; }
