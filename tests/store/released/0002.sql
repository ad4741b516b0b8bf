BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE audit_lines (
	id TEXT NOT NULL, 
	line TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE conversations (
	place TEXT NOT NULL, 
	session TEXT NOT NULL, 
	PRIMARY KEY (place), 
	FOREIGN KEY(session) REFERENCES sessions (name) ON DELETE CASCADE
);
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon1','projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon3','projects/demo/locations/us/apps/support/assistantSessions/chat-39c010f6aad7aded2d53940396f51653');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon4','projects/demo/locations/us/apps/support/assistantSessions/chat-fb9a325742d3ef2d6524c37568b2ebb5');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon5','projects/demo/locations/us/apps/support/assistantSessions/chat-a905a6b6d0c29f56717dd9c1e5f8d3db');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon6','projects/demo/locations/us/apps/support/assistantSessions/chat-d18bb9aeb52c23b25f7602a1429b8910');
INSERT INTO "conversations" VALUES('spaces/Flat','projects/demo/locations/us/apps/support/assistantSessions/chat-29f126cd8eb9b697a092590acfcafd10');
INSERT INTO "conversations" VALUES('spaces/Direct','projects/demo/locations/us/apps/support/assistantSessions/chat-c1baeed05829d078cac9d6cbde034823');
CREATE TABLE grants (
	person TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	files BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, email TEXT, used_at DOUBLE, barred_at DOUBLE, 
	PRIMARY KEY (person)
);
CREATE TABLE jobs (
	"key" TEXT NOT NULL, 
	due_at DOUBLE, 
	lease_number INTEGER NOT NULL, 
	lease_until DOUBLE NOT NULL, attempts INTEGER DEFAULT '0' NOT NULL, failing_since DOUBLE DEFAULT '0' NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7',NULL,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('752f6ca1ed49',1.80008640029999971389e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('cf6c6880416e',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-39c010f6aad7aded2d53940396f51653',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('ab9911b176bb',1.80008640379999971387e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-fb9a325742d3ef2d6524c37568b2ebb5',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('e6c0246f41c0',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-a905a6b6d0c29f56717dd9c1e5f8d3db',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('4275a2ee6538',1.80000002619999980926e+09,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-d18bb9aeb52c23b25f7602a1429b8910',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-29f126cd8eb9b697a092590acfcafd10',1.80000002129999971392e+09,1,1800000033.0,1,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-c1baeed05829d078cac9d6cbde034823',1.80000002129999971392e+09,1,1800000033.0,1,0.0);
CREATE TABLE notices (
	id TEXT NOT NULL, 
	session TEXT NOT NULL, 
	space TEXT NOT NULL, 
	live BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "notices" VALUES('85cd40915869','','spaces/Team',1,1.80000000019999980933e+09,'{"id":"85cd40915869","session":"","turn":"","origin":{"space":"spaces/Team","thread":"","place":"spaces/Team","anchor":"","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000000.1999998,"content":{"choices":[{"label":"Explain this app","message":"What does this app do?","is_draft":false},{"label":"Run the evaluations","message":"Run the evaluations.","is_draft":false},{"label":"Add a tool","message":"Add a tool that ","is_draft":true}],"app":"projects/demo/locations/us/apps/support","context_token":"context-1","kind":"starters"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"waiting","shown":"","unsure_until":0.0,"on":""}');
INSERT INTO "notices" VALUES('752f6ca1ed49','projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7','spaces/Team',1,1.80000000029999971395e+09,'{"id":"752f6ca1ed49","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7","turn":"6ad69df7b62c","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon1","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000000.2999997,"content":{"request":{"questions":[],"confirmation_id":"step-idx-12","tool":"update_app","context":"Adds a variable.","positive_label":"","negative_label":"","expire_time":null,"targets":[]},"action":"Updating the app","kind":"approval"},"quote":"Add a variable.","state":"open","outcome":"","reply":"","look_at":1800086400.2999997,"delivery":"posted","shown":"523412a811ad18b4","unsure_until":0.0,"on":""}');
INSERT INTO "notices" VALUES('cf6c6880416e','projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7','spaces/Team',1,1.80000000269999980932e+09,'{"id":"cf6c6880416e","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7","turn":"c30de8206ee6","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon2","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000002.6999998,"content":{"is_message":true,"kind":"held"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"722f5f756ed0e46f","unsure_until":0.0,"on":""}');
INSERT INTO "notices" VALUES('ab9911b176bb','projects/demo/locations/us/apps/support/assistantSessions/chat-39c010f6aad7aded2d53940396f51653','spaces/Team',1,1.80000000379999971393e+09,'{"id":"ab9911b176bb","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-39c010f6aad7aded2d53940396f51653","turn":"3331e21e5891","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon3","place":"spaces/Team/threads/Addon3","anchor":"spaces/Team/messages/Addon3.Addon3","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000003.7999997,"content":{"questions":[{"question":"Which language?","options":[{"title":"English","details":"","submit_text":""},{"title":"French","details":"","submit_text":""}]}],"request":null,"kind":"form"},"quote":"Add a variable.","state":"open","outcome":"","reply":"","look_at":1800086403.7999997,"delivery":"posted","shown":"1c1183c8115874c4","unsure_until":0.0,"on":""}');
INSERT INTO "notices" VALUES('d4f2363459f2','projects/demo/locations/us/apps/support/assistantSessions/chat-fb9a325742d3ef2d6524c37568b2ebb5','spaces/Team',1,1.80000000729999971391e+09,'{"id":"d4f2363459f2","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-fb9a325742d3ef2d6524c37568b2ebb5","turn":"901eb00b1558","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon4","place":"spaces/Team/threads/Addon4","anchor":"spaces/Team/messages/Addon4.Addon4","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000007.2999997,"content":{"name":"Plan","uri":"gs://demo-agent-assist-artifacts-us/agent-assist-generated/3-3/Plan","mime_type":"text/markdown","kind":"document"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"waiting","shown":"","unsure_until":0.0,"on":""}');
INSERT INTO "notices" VALUES('e6c0246f41c0','projects/demo/locations/us/apps/support/assistantSessions/chat-fb9a325742d3ef2d6524c37568b2ebb5','spaces/Team',1,1.8000000090999989509e+09,'{"id":"e6c0246f41c0","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-fb9a325742d3ef2d6524c37568b2ebb5","turn":"901eb00b1558","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon4","place":"spaces/Team/threads/Addon4","anchor":"spaces/Team/messages/Addon4.Addon4","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000009.099999,"content":{"choices":[{"label":"Go on","message":"Go on","is_draft":false}],"kind":"suggestions"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"c91514bcc2cfdcbe","unsure_until":0.0,"on":"spaces/Team/messages/Addon4.App11"}');
INSERT INTO "notices" VALUES('4275a2ee6538','projects/demo/locations/us/apps/support/assistantSessions/chat-a905a6b6d0c29f56717dd9c1e5f8d3db','spaces/Team',1,1.80000001279999971388e+09,'{"id":"4275a2ee6538","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-a905a6b6d0c29f56717dd9c1e5f8d3db","turn":"5fdbcfb3a1ff","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon5","place":"spaces/Team/threads/Addon5","anchor":"spaces/Team/messages/Addon5.Addon5","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000012.7999997,"content":{"pending":{"name":"projects/demo/locations/us/operations/operation-4-1","type":"run_evaluation"},"progress":"0 of 5 done","signed_out":false,"kind":"operation"},"quote":"","state":"open","outcome":"","reply":"","look_at":1800000026.1999998,"delivery":"posted","shown":"c33abdc83c4873ce","unsure_until":0.0,"on":"spaces/Team/messages/Addon5.App13"}');
CREATE TABLE receipts (
	digest TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "receipts" VALUES('807391a008020f8249ccf7d3a0ac4637',1.80000000019999980933e+09);
INSERT INTO "receipts" VALUES('e2d138ee2e22768d1cad6a5f4e684bcf',1.80000000269999980932e+09);
INSERT INTO "receipts" VALUES('f532531903ffebfaa2a9938252a772b2',1.80000000369999980931e+09);
INSERT INTO "receipts" VALUES('90e50a65d0a4636879632b35b3462c45',1.80000000719999980929e+09);
INSERT INTO "receipts" VALUES('1ccd09f81320b18b70f82aac7ec88576',1.80000001269999980926e+09);
INSERT INTO "receipts" VALUES('0c6445e6f88b199251f325153db7e0f5',1.80000001719999980923e+09);
INSERT INTO "receipts" VALUES('1a1027e1878a9540f5d1cd03b87887b9',1.80000002129999971392e+09);
INSERT INTO "receipts" VALUES('a2a66c58d06f52875aab4a5e6e954ef3',1.80000002129999971392e+09);
INSERT INTO "receipts" VALUES('a09012eaad4b974bbd1b8ece285522b9',1.80000002129999971392e+09);
CREATE TABLE sessions (
	name TEXT NOT NULL, 
	space TEXT NOT NULL, 
	starter TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	title TEXT NOT NULL, 
	names_thread BOOLEAN NOT NULL, 
	baseline TEXT, 
	quiet_at DOUBLE, 
	suggested TEXT NOT NULL, 
	used BOOLEAN NOT NULL, 
	answered BOOLEAN NOT NULL, 
	removed BOOLEAN NOT NULL, 
	hold_until DOUBLE NOT NULL, 
	active_at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000000139999961857e+09,'',1,1,0,0.0,1.80000000269999980932e+09);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-39c010f6aad7aded2d53940396f51653','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000000579999923705e+09,'',1,1,0,0.0,1.80000000369999980931e+09);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-fb9a325742d3ef2d6524c37568b2ebb5','spaces/Team','users/1097622904','','A plan',0,'{"count":0,"time":0.0}',1.8000000090999989509e+09,'3045b92473f2',1,1,0,0.0,1.80000000719999980929e+09);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-a905a6b6d0c29f56717dd9c1e5f8d3db','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000001449999952321e+09,'',1,1,0,0.0,1.80000001269999980926e+09);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-d18bb9aeb52c23b25f7602a1429b8910','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000001899999904639e+09,'',1,0,0,0.0,1.80000001719999980923e+09);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-29f126cd8eb9b697a092590acfcafd10','spaces/Flat','users/1097622904','','',0,'{"count":0,"time":0.0}',NULL,'',1,0,0,0.0,1.80000002129999971392e+09);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-c1baeed05829d078cac9d6cbde034823','spaces/Direct','users/1097622904','','',0,'{"count":0,"time":0.0}',NULL,'',1,0,0,0.0,1.80000002129999971392e+09);
CREATE TABLE sign_ins (
	digest TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
CREATE TABLE slots (
	scope TEXT NOT NULL, 
	free_at DOUBLE NOT NULL, 
	holder TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	PRIMARY KEY (scope)
);
INSERT INTO "slots" VALUES('spaces/Team',1.8000000199999990463e+09,'','{}');
INSERT INTO "slots" VALUES('project',1.80000002244444417959e+09,'','{}');
INSERT INTO "slots" VALUES('spaces/Flat',1.80000002349999952307e+09,'','{}');
INSERT INTO "slots" VALUES('spaces/Direct',1.80000002349999952307e+09,'','{}');
CREATE TABLE spaces (
	space TEXT NOT NULL, 
	outsiders BOOLEAN, 
	app TEXT, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (space)
);
INSERT INTO "spaces" VALUES('spaces/Team',0,NULL,1800000000.1);
INSERT INTO "spaces" VALUES('spaces/Flat',0,NULL,1.80000002129999971392e+09);
CREATE TABLE stream_refusals (
	scope TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (scope)
);
CREATE TABLE streams (
	name TEXT NOT NULL, 
	space TEXT NOT NULL, 
	turn TEXT, 
	stop BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream1','spaces/Team','6ad69df7b62c',0,1.80000000029999971395e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream2','spaces/Team','3331e21e5891',0,1.80000000469999933243e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream3','spaces/Team','901eb00b1558',0,1.80000000799999904628e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream4','spaces/Team','5fdbcfb3a1ff',0,1.80000001339999961859e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream5','spaces/Team','fb56e9a4e3ea',0,1.80000001789999914177e+09);
INSERT INTO "streams" VALUES('spaces/Direct/streamMessages/Stream6','spaces/Direct','af7f1247809f',0,1.80000002139999961854e+09);
CREATE TABLE turns (
	position INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	session TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	space TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	place TEXT NOT NULL, 
	anchor TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	asker_name TEXT NOT NULL, 
	asker_email TEXT NOT NULL, 
	request TEXT, 
	asked_at DOUBLE NOT NULL, 
	received_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	sent BOOLEAN NOT NULL, 
	baseline TEXT, 
	stop BOOLEAN NOT NULL, 
	repeated BOOLEAN NOT NULL, 
	shown TEXT, 
	ending TEXT, 
	PRIMARY KEY (position), 
	FOREIGN KEY(session) REFERENCES sessions (name) ON DELETE CASCADE, 
	UNIQUE (id)
);
INSERT INTO "turns" VALUES(1,'6ad69df7b62c','projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7','message','spaces/Team','spaces/Team/threads/Addon1','spaces/Team/threads/Addon1','spaces/Team/messages/Addon1.Addon1','users/1097622904','Alex Example','alex@example.com',NULL,1800000000.2,1.80000000019999980933e+09,1.80000000019999980933e+09,1.80000000139999961857e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(2,'c30de8206ee6','projects/demo/locations/us/apps/support/assistantSessions/chat-c0b7c0c4a91d93c04204c14f620a1bd7','message','spaces/Team','spaces/Team/threads/Addon1','spaces/Team/threads/Addon1','spaces/Team/messages/Addon1.Addon2','users/1097622904','Alex Example','alex@example.com','{"message":"Held for the approval","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"asides":[]}',1800000002.7,1.80000000269999980932e+09,NULL,NULL,0,NULL,0,0,NULL,NULL);
INSERT INTO "turns" VALUES(3,'3331e21e5891','projects/demo/locations/us/apps/support/assistantSessions/chat-39c010f6aad7aded2d53940396f51653','message','spaces/Team','spaces/Team/threads/Addon3','spaces/Team/threads/Addon3','spaces/Team/messages/Addon3.Addon3','users/1097622904','Alex Example','alex@example.com',NULL,1800000003.7,1.80000000369999980931e+09,1.80000000369999980931e+09,1.80000000579999923705e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(4,'901eb00b1558','projects/demo/locations/us/apps/support/assistantSessions/chat-fb9a325742d3ef2d6524c37568b2ebb5','message','spaces/Team','spaces/Team/threads/Addon4','spaces/Team/threads/Addon4','spaces/Team/messages/Addon4.Addon4','users/1097622904','Alex Example','alex@example.com',NULL,1800000007.2,1.80000000719999980929e+09,1.80000000719999980929e+09,1.8000000090999989509e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(5,'5fdbcfb3a1ff','projects/demo/locations/us/apps/support/assistantSessions/chat-a905a6b6d0c29f56717dd9c1e5f8d3db','message','spaces/Team','spaces/Team/threads/Addon5','spaces/Team/threads/Addon5','spaces/Team/messages/Addon5.Addon5','users/1097622904','Alex Example','alex@example.com',NULL,1800000012.7,1.80000001269999980926e+09,1.80000001269999980926e+09,1.80000001449999952321e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(6,'fb56e9a4e3ea','projects/demo/locations/us/apps/support/assistantSessions/chat-d18bb9aeb52c23b25f7602a1429b8910','message','spaces/Team','spaces/Team/threads/Addon6','spaces/Team/threads/Addon6','spaces/Team/messages/Addon6.Addon6','users/1097622904','Alex Example','alex@example.com','{"message":"Add a variable.","files":[{"content_name":"notes.txt","content_type":"text/plain","source":"UPLOADED_CONTENT","attachment_data_ref":{"resource_name":"Opaque/file1=="}}],"context_token":"","fields":null,"card":"","quote":"","document":null,"asides":[]}',1800000017.2,1.80000001719999980923e+09,1.80000001719999980923e+09,1.80000001899999904639e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'failed');
INSERT INTO "turns" VALUES(7,'eab346d4db5d','projects/demo/locations/us/apps/support/assistantSessions/chat-29f126cd8eb9b697a092590acfcafd10','message','spaces/Flat','','spaces/Flat','','users/1097622904','Alex Example','alex@example.com','{"message":"In the fallback","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"asides":[]}',1800000021.2,1.80000002129999971392e+09,1.80000002129999971392e+09,NULL,1,'{"count":0,"time":0.0}',0,0,'{"thread":"","streams":false,"parts":[],"stream":null,"draft":{"id":"client-eab346d4db5d-0","part":0,"citations":[],"sources":[],"notified":false,"confirmed":true,"tainted":false,"shows":{"end":40,"digest":"0a8017e345d8705c","steps":0,"last":false},"has_text":true,"body":"a8168d02e5645429","edited_at":1800000022.3999996},"leftovers":[],"messages":1,"mark":"","form":0,"halvings":0,"stream_faults":0,"presumed_commit":false,"phone_note":true,"unreachable":false,"last_message":""}',NULL);
INSERT INTO "turns" VALUES(8,'af7f1247809f','projects/demo/locations/us/apps/support/assistantSessions/chat-c1baeed05829d078cac9d6cbde034823','message','spaces/Direct','spaces/Direct/threads/Addon8','spaces/Direct','spaces/Direct/messages/Addon8.Addon8','users/1097622904','Alex Example','alex@example.com','{"message":"Streaming","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"asides":[]}',1800000021.3,1.80000002129999971392e+09,1.80000002129999971392e+09,NULL,1,'{"count":0,"time":0.0}',0,0,'{"thread":"spaces/Direct/threads/Addon8","streams":true,"parts":[],"stream":{"name":"spaces/Direct/streamMessages/Stream6","token":"token-7","opened_at":1800000021.2999997,"progress":"105d5a56019121a7","shows":{"end":40,"digest":"0a8017e345d8705c","steps":0,"last":false},"written":{"length":40,"digest":"0a8017e345d8705c","steps":0,"closer":""},"spoilt":false,"throttled":false,"maybe_committed":false,"maybe_deleted":false},"draft":null,"leftovers":[],"messages":0,"mark":"","form":0,"halvings":0,"stream_faults":0,"presumed_commit":false,"phone_note":true,"unreachable":false,"last_message":""}',NULL);
INSERT INTO "turns" VALUES(9,'8c530e558710','projects/demo/locations/us/apps/support/assistantSessions/chat-c1baeed05829d078cac9d6cbde034823','message','spaces/Direct','spaces/Direct/threads/Addon9','spaces/Direct','spaces/Direct/messages/Addon9.Addon9','users/1097622904','Alex Example','alex@example.com','{"message":"Waiting in line","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"asides":[]}',1800000021.3,1.80000002129999971392e+09,NULL,NULL,0,NULL,0,0,NULL,NULL);
CREATE INDEX ix_jobs_due_at ON jobs (due_at);
CREATE INDEX ix_notices_session ON notices (session);
CREATE INDEX ix_sessions_owner ON sessions (owner);
CREATE INDEX ix_sessions_space ON sessions (space);
CREATE INDEX ix_conversations_session ON conversations (session);
CREATE INDEX ix_turns_asker ON turns (asker, received_at);
CREATE INDEX ix_turns_finished_at ON turns (finished_at);
CREATE INDEX ix_turns_session ON turns (session);
COMMIT;
