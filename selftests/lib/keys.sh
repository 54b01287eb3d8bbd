# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2034
# The key pairs of keys.h. The last public key starts as an option would.
server_public='rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7'
server_secret='JTKVSB%%)wK0E.X)V>+}o?pNmC{O&4W4b!Ni{Lh6'
client_public='Yne@$w-vo<fVvi]a<NY6T1ed:M$fCG*[IaLV{hID'
client_secret='D:)Q[IlAW!ahhC2ac:9*A}h:p?([4%wOTJ%JR%cs'
other_public='-a2I7}$0Ui&DOtT3(#WR>hrqflNg9nh!QnYomE^2'
other_secret='y?iS}krfgZ5*oT2GJ1).t$YOlxv.:W@8U#)x9$>d'
