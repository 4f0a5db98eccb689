;; Follows a reference of the sample to the line that wins.  -*- lexical-binding: t -*-
(setq eglot-sync-connect t)
(find-file "classes/system/nova/compute.yml")
;; In a terminal, the first command would do this.
(run-hooks 'post-command-hook)
(search-forward "${_param:openstack_database_a")
(xref-find-definitions (xref-backend-identifier-at-point 'eglot))
(unless (string-match-p "openstack_database_address: " (thing-at-point 'line))
  (error "Landed on %s" (thing-at-point 'line)))
(message "all is well")
